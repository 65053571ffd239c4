function linkSections(bar) {
  for (const section of all("section[data-title]")) {
    bar.append(Object.assign(element("a", section.dataset.title), { href: `#${section.id}` }));
  }
}

function offerCopy(command) {
  const button = one("button", command);
  button.hidden = !navigator.clipboard;
  button.onclick = () =>
    navigator.clipboard.writeText(one("code", command).textContent).then(
      () => (button.textContent = "Copied"),
      () => getSelection().selectAllChildren(one("code", command)),
    );
}

// A table that fits needs no stop of the Tab key.
const skipWhatFits = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    target.tabIndex = target.scrollWidth > target.clientWidth || target.scrollHeight > target.clientHeight ? 0 : -1;
  }
});

all("nav div").forEach(linkSections);
all(".command").forEach(offerCopy);
all(".scroll[tabindex]:not(.heat)").forEach((box) => skipWhatFits.observe(box));

