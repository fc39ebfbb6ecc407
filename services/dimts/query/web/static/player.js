// The bar at the foot of the page. It plays a recording from any second, and steps through the page's hits.

import { showMoment } from "./share.js";
import { openSound } from "./sound.js";

export const LEAD = 2; // seconds heard before a hit
export const bar = document.querySelector(".player");
export const audio = bar.querySelector("audio");
export const hits = [...document.querySelectorAll(".hit")];
export const part = (name) => bar.querySelector(`.${name}`);

let holder; // the element that describes the recording in the player
let sound;
let asked = 0; // the last second asked for, until the sound gets there
let hit;
let dragging = false;

export const position = () => (audio.readyState ? sound.time : asked);
export const currentHit = () => hit;
export const holderOf = (element) => element.closest("[data-recording]");

export function play(within, second) {
  if (within !== holder || !sound) open(within);
  sound.seek((asked = Math.max(0, second)));
  resume();
  bar.dispatchEvent(new Event("moved"));
  show();
}

export function playHit(chosen) {
  markHit(chosen);
  play(holderOf(chosen), chosen.dataset.start - LEAD);
}

export function markHit(chosen) {
  hit?.removeAttribute("aria-current");
  hit = chosen;
  hit?.setAttribute("aria-current", "true");
}

/** Makes a plain click act in the page, and leaves "open in a new tab" to the link. */
export function onPlainClick(element, act) {
  element.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    act(event);
  });
}

function open(within) {
  holder?.querySelector(".playhead")?.removeAttribute("d");
  holder = within;
  const { recording: path, audio: address, duration } = within.dataset;
  sound?.close();
  sound = openSound(audio, { path, audio: address, duration: +duration }, +bar.dataset.clipLimit, fail);
  const title = within.querySelector(".title").textContent;
  part("title").textContent = title;
  part("seek").max = duration;
  bar.hidden = false;
  document.body.classList.add("listening");
  if (navigator.mediaSession) {
    const artist = within.querySelector(".source")?.textContent ?? "";
    navigator.mediaSession.metadata = new MediaMetadata({ title, artist });
  }
}

function resume() {
  part("trouble").textContent = "";
  // A refusal leaves the player paused, and a failure to load is reported by the error event.
  audio.play().catch(() => {});
}

function fail() {
  if (!sound) return;
  asked = position();
  sound.close();
  sound = null;
  audio.removeAttribute("src");
  audio.load();
  part("trouble").textContent = bar.dataset.failed;
  show();
}

function toggle() {
  if (!sound) play(holder, asked);
  else if (audio.paused) resume();
  else audio.pause();
}

/** The hit before (-1) or after (1) what is playing. */
function neighbour(step) {
  if (hit) return hits[hits.indexOf(hit) + step];
  const own = hits.filter((one) => holderOf(one) === holder);
  const later = own.find((one) => one.dataset.start > position());
  return hits[(later ? hits.indexOf(later) : hits.indexOf(own.at(-1)) + 1) + Math.min(0, step)];
}

function stepTo(step) {
  const next = neighbour(step);
  if (next) playHit(next);
}

/** While a hit plays, the moment to cite is that hit. */
function moment() {
  return hit && Math.abs(position() - hit.dataset.start) < 10 ? hit.dataset.start : position().toFixed(1);
}

function clock(time) {
  const [hours, minutes, seconds] = [time / 3600, (time / 60) % 60, time % 60].map(Math.floor);
  const two = (number) => String(number).padStart(2, "0");
  return hours ? `${hours}:${two(minutes)}:${two(seconds)}` : `${minutes}:${two(seconds)}`;
}

function show() {
  const { duration, recording } = holder.dataset;
  const time = dragging ? +part("seek").value : position();
  const shown = `${clock(time)} / ${clock(duration)}`;
  bar.classList.toggle("sounding", !audio.paused);
  bar.classList.toggle("waiting", !audio.paused && audio.readyState < audio.HAVE_FUTURE_DATA);
  part("previous").disabled = !neighbour(-1);
  part("next").disabled = !neighbour(1);
  part("title").href = `${recording}?t=${moment()}`;
  if (part("clock").textContent === shown) return;
  part("clock").textContent = shown;
  part("seek").value = time;
  part("seek").ariaValueText = clock(time);
  holder.querySelector(".playhead")?.setAttribute("d", `M${((200 * time) / duration).toFixed(1)} 4v16`);
}

for (const one of hits) onPlainClick(one, () => (one === hit && !audio.paused ? audio.pause() : playHit(one)));
for (const event of ["timeupdate", "play", "playing", "pause", "waiting"]) audio.addEventListener(event, show);
audio.addEventListener("error", fail);
audio.addEventListener("ended", () => {
  asked = sound.time;
  if (sound.carryOn()) resume();
  else bar.dispatchEvent(new Event("finished"));
});

// The bar can be hundreds of tab stops away.
addEventListener("keydown", (event) => {
  if (event.key !== " " || bar.hidden || event.target.closest("input, button, select, summary, dialog")) return;
  event.preventDefault();
  toggle();
});
part("toggle").addEventListener("click", toggle);
part("previous").addEventListener("click", () => stepTo(-1));
part("next").addEventListener("click", () => stepTo(1));
part("previous").hidden = part("next").hidden = !hits.length;
part("share").addEventListener("click", () => {
  audio.pause();
  showMoment(holder.dataset.recording, moment());
});
part("seek").addEventListener("input", () => {
  dragging = true;
  show();
});
part("seek").addEventListener("change", () => {
  dragging = false;
  markHit(null);
  play(holder, +part("seek").value);
});
navigator.mediaSession?.setActionHandler("previoustrack", () => stepTo(-1));
navigator.mediaSession?.setActionHandler("nexttrack", () => stepTo(1));
