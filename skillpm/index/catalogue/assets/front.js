// The front page's search. The address has the query, so that a reload or a link shows the same.
{
  const search = document.getElementById("search");
  const status = document.getElementById("status");
  const list = document.getElementById("skills");
  const cards = [...list.children];
  const all = status.textContent;
  let ranker;

  function show() {
    const query = search.value.trim();
    let shown = cards;
    status.textContent = all;
    if (query) {
      ranker ??= new Ranker(DATA.fields, DATA.products);
      const { positions, corrections } = ranker.rank(query);
      shown = positions.map((position) => cards[position]);
      status.textContent = shown.length ? `${shown.length.toLocaleString("en")} of ${all}` : "No skill matches";
      for (const [word, guess] of corrections) status.textContent += `, for "${guess}" in place of "${word}"`;
    }
    // The list itself is reordered, so that the Tab key follows what is seen.
    list.replaceChildren(...shown);
  }

  function followAddress() {
    // Links to an earlier release's catalogue, which was one page, end in #skill-NAME.
    const linked = cards.find((card) => `#${card.id}` === location.hash);
    if (linked) {
      location.replace(linked.querySelector("a").href);
      return;
    }
    const query = new URLSearchParams(location.search).get("q") ?? "";
    if (query !== search.value.trim()) {
      search.value = query;
      show();
    }
    if (location.hash.startsWith("#skill-")) {
      status.textContent = `This catalogue has no skill called ${location.hash.slice("#skill-".length)}`;
    }
  }

  search.addEventListener("input", () => {
    show();
    scrollTo(0, Math.min(scrollY, document.querySelector("main").offsetTop));
    const address = new URL(location.href);
    address.hash = "";
    address.searchParams.set("q", search.value.trim());
    if (!search.value.trim()) address.searchParams.delete("q");
    history.replaceState(null, "", address);
  });

  search.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.isComposing && search.value.trim()) list.querySelector("a")?.click();
  });

  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== search && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      search.focus({ preventScroll: true });
      search.select();
    }
  });

  // Some hosts serve a folder's page at /team without sending the browser on to /team/, which the links need.
  if (location.protocol.startsWith("http") && !/(\/|\.html?)$/i.test(location.pathname)) {
    const address = new URL(location.href);
    address.pathname += "/";
    history.replaceState(null, "", address);
  }
  addEventListener("hashchange", followAddress);
  followAddress();
}
