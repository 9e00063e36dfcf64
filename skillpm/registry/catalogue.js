"use strict";
const search = document.getElementById("search");
const status = document.getElementById("status");
const skills = [...document.querySelectorAll("article")];
const texts = skills.map((skill) =>
  [...skill.querySelectorAll("h2, .description, .can, .files code")].map((part) => part.textContent).join(" ").toLowerCase());

// The page does not know its own address until it is served. Nothing in it may mean something to a shell.
const address = (location.origin + location.pathname)
  .replace(/\/(index\.html)?$/, "")
  .replace(/[!$&'()*;|]/g, (sign) => "%" + sign.charCodeAt(0).toString(16));
if (location.protocol.startsWith("http")) {
  for (const site of document.querySelectorAll(".site")) site.textContent = address;
}
for (const part of document.querySelectorAll("#find, button")) part.hidden = false;

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean).map((word) => word.replace(/(...)s$/, "$1"));
  skills.forEach((skill, index) => { skill.hidden = !words.every((word) => texts[index].includes(word)); });
  // The page itself is reordered, so that the Tab key follows what is seen.
  const named = skills.filter((skill) => words.some((word) => skill.id.includes(word, "skill-".length)));
  document.querySelector("main").append(...new Set([...named, ...skills]));
  const shown = skills.filter((skill) => !skill.hidden).length;
  const all = `${skills.length} skill${skills.length === 1 ? "" : "s"}`;
  status.textContent = !words.length ? all : shown ? `${shown} of ${all}` : "No skill matches";
}
search.addEventListener("input", filter);
if (search.value) filter();

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    search.focus();
  }
});

document.addEventListener("click", async (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  const command = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(command);
    button.textContent = "Selected";
  }
  setTimeout(() => { button.textContent = "Copy"; }, 2000);
});
