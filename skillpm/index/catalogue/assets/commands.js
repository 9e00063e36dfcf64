// The commands on a page. A page does not know the catalogue's address until it is served.
{
  const root = new URL(document.querySelector("main").dataset.root ?? "./", location.href);
  const isLoopback = /^((.+\.)?localhost|127(\.\d+){3}|\[::1\])$/.test(root.hostname);
  const note = document.getElementById("no-address");

  if (root.protocol === "https:" || (root.protocol === "http:" && isLoopback)) {
    // Nothing in it may mean something to a shell.
    const path = root.pathname.replace(/[^\w%/.~@+-]/g, (sign) => "%" + sign.charCodeAt(0).toString(16));
    const address = (root.origin + path).replace(/\/$/, "");
    for (const site of document.querySelectorAll(".site")) site.textContent = address;
    for (const button of document.querySelectorAll(".command button")) button.hidden = false;
    note.hidden = true;
  } else {
    const cause = root.protocol === "http:" ? "is served over plain HTTP" : "was opened as a file";
    note.textContent = `This page ${cause}, so it has no address to install from. ${note.textContent}`;
  }

  document.addEventListener("click", async (event) => {
    const button = event.target.closest(".command button");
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
}
