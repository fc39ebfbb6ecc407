// The microphone button. What was heard goes into the search box, where it can be put right.

const LONGEST_MS = 10_000;
const QUIET_MS = 1500; // this much quiet after speech ends the recording
const SPEECH_LEVEL = 0.04;
const form = document.getElementById("search");
const button = form.querySelector(".microphone");
const status = form.querySelector(".voice-status");
let recorder;
let busy = false;
let spoken = { heard: form.elements.q.defaultValue, sounds: new URLSearchParams(location.search).get("sounds") };

const say = (state) => (status.textContent = button.dataset[state] ?? "");

async function record() {
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
  recorder = new MediaRecorder(stream, { audioBitsPerSecond: 32_000 });
  const recorded = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
  recorder.start();
  button.setAttribute("aria-pressed", true);
  say("listening");
  const stopWatching = watch(stream);
  const clip = await recorded;
  stopWatching();
  for (const track of stream.getTracks()) track.stop();
  button.setAttribute("aria-pressed", false);
  return clip;
}

/** Shows how loud the voice is, and stops the recorder when the speaker has finished. */
function watch(stream) {
  const context = new AudioContext();
  const meter = context.createAnalyser();
  const samples = new Float32Array(meter.fftSize);
  context.createMediaStreamSource(stream).connect(meter);
  const began = performance.now();
  let lastSpeech = Infinity;
  const timer = setInterval(() => {
    meter.getFloatTimeDomainData(samples);
    const [level, now] = [Math.max(...samples), performance.now()];
    button.style.setProperty("--level", Math.min(1, 3 * level));
    if (level > SPEECH_LEVEL) lastSpeech = now;
    if (now - lastSpeech > QUIET_MS || now - began > LONGEST_MS) recorder.stop();
  }, 60);
  return () => {
    clearInterval(timer);
    context.close();
  };
}

async function searchByVoice() {
  const clip = await record().catch(() => null);
  if (!clip) return say("denied");
  say("working");
  const reply = await fetch("/v1/search/voice?page_size=1", { method: "POST", body: clip });
  if (!reply.ok) return say(reply.status === 400 ? "nothing" : "failed");
  spoken = await reply.json();
  if (!spoken.heard) return say("nothing");
  say("");
  form.elements.q.value = spoken.heard;
  form.requestSubmit();
}

// The words may have been misheard, so until someone changes them their sounds are searched for too.
form.addEventListener("formdata", ({ formData }) => {
  if (!spoken.sounds || formData.get("q") !== spoken.heard) return;
  formData.set("more", "1");
  formData.set("sounds", spoken.sounds);
});

// Browsers offer the microphone only over HTTPS and on localhost.
button.hidden = !(navigator.mediaDevices && window.MediaRecorder);
button.addEventListener("click", async () => {
  if (recorder?.state === "recording") return recorder.stop();
  if (busy) return;
  busy = true;
  document.querySelector("audio")?.pause();
  await searchByVoice().catch(() => say("failed"));
  busy = false;
});
