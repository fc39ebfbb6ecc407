// A recording's page: the transcript follows the audio, and a tap on a word plays it.

import { LEAD, audio, bar, currentHit, markHit, onPlainClick, part, play, position } from "./player.js";

const WORD_LEAD = 0.2;
const recording = document.querySelector("[data-recording]");
const transcript = document.querySelector(".transcript");
const paragraphs = [...transcript.querySelectorAll("[data-steps]")];
const starts = paragraphs.map((paragraph) => parseInt(paragraph.dataset.steps) / 10);
const prepared = new Map();
let now; // the word being said
let following = false;

/** Gives each word an element and a time. Done only where it is needed: a long recording has 20,000 words. */
function prepare(paragraph) {
  if (prepared.has(paragraph)) return prepared.get(paragraph);
  const text = paragraph.lastElementChild;
  const words = [...text.childNodes].flatMap((node) =>
    node.nodeType === Node.TEXT_NODE ? node.data.split(" ").filter(Boolean).map(wordElement) : node,
  );
  text.replaceChildren(...words.flatMap((word) => [word, " "]));
  let sum = 0;
  const times = paragraph.dataset.steps.split(" ").map((step) => (sum += +step) / 10);
  prepared.set(paragraph, { words, times });
  return { words, times };
}

function wordElement(word) {
  return Object.assign(document.createElement("span"), { textContent: word });
}

function lastAtOrBefore(times, time) {
  const later = times.findIndex((one) => one > time);
  return Math.max(0, (later < 0 ? times.length : later) - 1);
}

function track() {
  if (!paragraphs.length) return;
  const time = position() + WORD_LEAD;
  const { words, times } = prepare(paragraphs[lastAtOrBefore(starts, time)]);
  const word = words[lastAtOrBefore(times, time)];
  if (word === now) return;
  now?.classList.remove("now");
  (now = word).classList.add("now");
  if (following) reveal();
}

function reveal() {
  const { top } = now.getBoundingClientRect();
  if (top > 0.1 * innerHeight && top < 0.65 * innerHeight) return;
  // Far paragraphs have only an estimated height, so a glide across them would miss.
  const glide = top > 0 && top < innerHeight && !matchMedia("(prefers-reduced-motion: reduce)").matches;
  now.scrollIntoView({ block: "center", behavior: glide ? "smooth" : "auto" });
}

function follow(on) {
  following = on;
  part("follow").hidden = on;
  if (on && now) reveal();
}

function playFrom(second) {
  markHit(null);
  play(recording, second);
}

transcript.addEventListener("mouseover", ({ target }) => {
  if (target.matches("p")) prepare(target.parentElement);
});
onPlainClick(transcript, ({ target, clientX, clientY }) => {
  const paragraph = target.closest("[data-steps]");
  if (!paragraph || !getSelection().isCollapsed) return;
  const { words, times } = prepare(paragraph);
  // A finger can land before the paragraph has elements for its words.
  const place = target.matches("a") ? 0 : words.indexOf(document.elementFromPoint(clientX, clientY));
  if (place >= 0) playFrom(times[place] - WORD_LEAD);
});
for (const button of document.querySelectorAll("[data-play]")) {
  button.hidden = false;
  button.addEventListener("click", () => playFrom(button.dataset.play - LEAD));
}

bar.addEventListener("moved", () => {
  following = false;
  track();
  follow(true);
});
audio.addEventListener("timeupdate", () => {
  if (position() > +currentHit()?.dataset.end + 10) markHit(null);
  track();
});
part("follow").addEventListener("click", () => {
  follow(true);
  part("toggle").focus();
});

// Whoever scrolls wants to read elsewhere.
const letGo = ({ target }) => following && !bar.contains(target) && follow(false);
addEventListener("wheel", letGo, { passive: true });
addEventListener("touchmove", letGo, { passive: true });
addEventListener("keydown", (event) => /^(Arrow|Page|Home|End|Tab)/.test(event.key) && letGo(event));
addEventListener("mousedown", (event) => event.target === document.documentElement && letGo(event));
