// On a results page, the player stays with each hit for a few seconds and then moves on to the next.

import { LEAD, audio, bar, currentHit, hits, holderOf, markHit, part, play, playHit, position } from "./player.js";

const TAIL = 6; // seconds heard after a hit
const stay = part("stay");
let touring = false;

function tour(on) {
  touring = on;
  stay.hidden = !on || !!bar.dataset.clipLimit;
}

function moveOn() {
  const hit = currentHit();
  const next = hits[hits.indexOf(hit) + 1];
  if (!next) {
    audio.pause();
    return tour(false);
  }
  const sameSound = holderOf(next) === holderOf(hit) && !audio.ended;
  if (sameSound && next.dataset.start - LEAD <= position()) markHit(next);
  else playHit(next);
  // The page follows only someone who was looking at the hit.
  const { top, bottom } = hit.getBoundingClientRect();
  if (bottom > 0 && top < innerHeight) next.scrollIntoView({ block: "nearest" });
}

bar.addEventListener("moved", () => tour(!!currentHit()));
bar.addEventListener("finished", () => touring && moveOn());
audio.addEventListener("timeupdate", () => {
  if (touring && !audio.paused && !audio.seeking && position() > +currentHit().dataset.end + TAIL) moveOn();
});
stay.addEventListener("click", () => {
  tour(false);
  part("toggle").focus();
});

// A tap on a timeline plays the nearest of its matches, which need not be among the few that are listed.
for (const timeline of document.querySelectorAll(".timeline")) {
  timeline.addEventListener("click", ({ clientX }) => {
    const holder = holderOf(timeline);
    const { left, width } = timeline.getBoundingClientRect();
    const distance = (start) => Math.abs(start - (holder.dataset.duration * (clientX - left)) / width);
    const [start] = timeline.dataset.starts.split(" ").sort((one, other) => distance(one) - distance(other));
    const listed = hits.find((hit) => holderOf(hit) === holder && Math.floor(hit.dataset.start) === +start);
    if (listed) return playHit(listed);
    markHit(null);
    play(holder, start - LEAD);
  });
}
for (const step of ["previous", "next"]) {
  part(step).addEventListener("click", () => currentHit()?.scrollIntoView({ block: "nearest" }));
}
