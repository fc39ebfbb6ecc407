// Under the search box: the Ethiopic reading of Latin typing, and completions.

const PAUSE_MS = 90;
const form = document.getElementById("search");
const input = form.elements.q;
const list = document.getElementById("options");
let chosen = -1;
let timer;
let asking;

for (const [name, value] of Object.entries({
  role: "combobox",
  "aria-autocomplete": "list",
  "aria-controls": list.id,
  "aria-expanded": false,
})) {
  input.setAttribute(name, value);
}

async function ask() {
  asking = new AbortController();
  try {
    const reply = await fetch(`/suggest?${new URLSearchParams({ q: input.value })}`, { signal: asking.signal });
    const { reading, completions } = await reply.json();
    offer([...new Set([reading, ...completions])].filter(Boolean), reading);
  } catch (error) {
    if (error.name !== "AbortError") offer([]); // searching works without suggestions
  }
}

function offer(texts, reading) {
  list.replaceChildren(
    ...texts.map((text, place) => {
      const option = Object.assign(document.createElement("li"), { id: `option-${place}`, textContent: text });
      option.setAttribute("role", "option");
      option.classList.toggle("reading", text === reading);
      return option;
    }),
  );
  list.hidden = !texts.length;
  input.setAttribute("aria-expanded", !list.hidden);
  choose(-1);
}

function choose(place) {
  chosen = place;
  [...list.children].forEach((option, at) => option.setAttribute("aria-selected", at === place));
  if (place < 0) input.removeAttribute("aria-activedescendant");
  else input.setAttribute("aria-activedescendant", list.children[place].id);
}

function stopAsking() {
  clearTimeout(timer);
  asking?.abort();
}

function close() {
  stopAsking();
  offer([]);
}

input.addEventListener("input", () => {
  stopAsking();
  choose(-1);
  if (input.value.trim()) timer = setTimeout(ask, PAUSE_MS);
  else close();
});
input.addEventListener("keydown", (event) => {
  if (list.hidden || event.isComposing) return;
  const places = list.children.length + 1; // the box itself is one
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) choose(((chosen + 1 + step + places) % places) - 1);
  if (event.key === "Escape") close();
  if (step || event.key === "Escape") event.preventDefault();
  if (event.key === "Enter" && chosen >= 0) input.value = list.children[chosen].textContent;
});
input.addEventListener("blur", close);
list.addEventListener("mousedown", (event) => event.preventDefault()); // or the box loses focus before the click
list.addEventListener("click", ({ target }) => {
  if (target === list) return;
  input.value = target.textContent;
  form.requestSubmit();
});
form.addEventListener("submit", close);

// Keeps the address short enough to share.
form.addEventListener("formdata", ({ formData }) => {
  if (!formData.get("since") && !formData.get("until")) formData.delete("calendar");
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});
