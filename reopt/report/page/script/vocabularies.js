function filterFans(section) {
  const [input, more, fans] = [one("input", section), one(".more", section), all(".fan", section)];
  const names = fans.map((fan) => all("h3, li:not(.quiet) > span", fan));
  let most = 6;
  input.oninput = () => {
    const wanted = plain(input.value);
    let matching = 0;
    fans.forEach((fan, place) => {
      for (const name of names[place]) {
        name.classList.toggle("sought", wanted !== "" && plain(name.textContent).includes(wanted));
      }
      fan.hidden = wanted ? !one(".sought", fan) : place >= most;
      matching += !fan.hidden;
      // A word that is not drawn is in the full list.
      const list = one("details", fan);
      if (list) list.open = !!one(".sought", list) && !one(":scope > ul .sought, h3.sought", fan);
    });
    more.hidden = wanted !== "" || fans.length <= most;
    one("[role=status]", section).textContent = matching ? "" : `No word or label here has “${input.value}” in it.`;
  };
  more.onclick = () => {
    most = Infinity;
    input.oninput();
    input.focus({ preventScroll: true });
  };
  input.oninput();
}

all("#map:has(.fans)").forEach(filterFans);
