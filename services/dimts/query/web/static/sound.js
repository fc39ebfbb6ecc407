// Three ways to get a recording's sound into an audio element. Each has:
//   time       seconds from the start of the recording
//   seek(to)
//   carryOn()  called when the element ends; true if there is more to play
//   close()

const OPUS = 'audio/webm; codecs="opus"';
const LEAST_AHEAD = 10; // seconds fetched ahead; grows while someone keeps listening, to ride out a weak signal
const MOST_AHEAD = 90;
const CLIP_SECONDS = 60;

export function openSound(audio, recording, clipLimit, onFailure) {
  const opus = audio.canPlayType(OPUS);
  if (clipLimit || !opus) return new Clips(audio, recording, clipLimit);
  if (window.MediaSource?.isTypeSupported(OPUS)) return new Pieces(audio, recording, onFailure);
  return new Whole(audio, recording.audio);
}

/** Leaves the range requests to the browser. */
class Whole {
  constructor(audio, address) {
    this.audio = audio;
    audio.src = address;
  }
  get time() { return this.audio.currentTime; }
  seek(to) { this.audio.currentTime = to; }
  carryOn() { return false; }
  close() {}
}

/** Asks for a few seconds at a time, where the browser would read megabytes ahead at the listener's expense. */
class Pieces extends Whole {
  constructor(audio, recording, onFailure) {
    const source = new MediaSource();
    super(audio, URL.createObjectURL(source));
    Object.assign(this, { source, recording, stop: new AbortController(), busy: true, last: -2, from: 0 });
    this.fail = (error) => this.stop.signal.aborted || onFailure(error);
    for (const event of ["timeupdate", "seeking", "waiting"]) {
      audio.addEventListener(event, () => this.fill(), { signal: this.stop.signal });
    }
    this.open().catch(this.fail);
  }

  seek(to) {
    super.seek((this.from = to));
  }

  close() {
    this.stop.abort();
    URL.revokeObjectURL(this.audio.src);
  }

  async open() {
    const [reply] = await Promise.all([this.get(`${this.recording.path}/pieces`), once(this.source, "sourceopen")]);
    const { head, starts, offsets } = await reply.json();
    this.starts = [...runningSum(starts).map((ms) => ms / 1000), this.recording.duration];
    this.offsets = runningSum(offsets);
    this.buffer = this.source.addSourceBuffer(OPUS);
    await this.append(Uint8Array.from(atob(head), (letter) => letter.charCodeAt(0)));
    this.busy = false;
    this.fill();
  }

  async fill() {
    if (this.busy) return;
    this.busy = true;
    try {
      for (let piece; (piece = this.wanted()) !== undefined; ) await this.load(piece);
      // Only an ended stream plays its last moments.
      if (this.source.readyState === "open" && this.reachesEnd) this.source.endOfStream();
      this.busy = false;
    } catch (error) {
      this.fail(error);
    }
  }

  wanted() {
    const { starts, time } = this;
    const horizon = time + Math.min(MOST_AHEAD, LEAST_AHEAD + Math.max(0, time - this.from));
    const count = starts.length - 1;
    let piece = 0;
    while (piece + 1 < count && starts[piece + 1] <= time) piece++;
    for (; piece < count && starts[piece] <= horizon; piece++) {
      if (piece !== this.last && !this.holds((starts[piece] + starts[piece + 1]) / 2)) return piece;
    }
    this.reachesEnd = piece === count;
  }

  holds(time) {
    const held = this.buffer.buffered;
    return Array.from({ length: held.length }).some((_, at) => held.start(at) <= time && time < held.end(at));
  }

  async load(piece) {
    const reply = await this.get(this.recording.audio, {
      Range: `bytes=${this.offsets[piece]}-${this.offsets[piece + 1] - 1}`,
    });
    const bytes = await reply.arrayBuffer();
    if (piece !== this.last + 1) {
      this.buffer.timestampOffset = 0; // reopens an ended stream
      this.buffer.abort(); // says that the next piece does not follow the last
    }
    await this.append(bytes);
    this.last = piece;
  }

  async get(address, headers = {}) {
    const reply = await fetch(address, { headers, signal: this.stop.signal });
    if (reply.status !== (headers.Range ? 206 : 200)) throw new Error(`${address} answered ${reply.status}`);
    return reply;
  }

  append(bytes) {
    this.buffer.appendBuffer(bytes);
    return once(this.buffer, "updateend");
  }
}

/** For a site that allows only clips, and for a browser without Opus, which gets one clip after another. */
class Clips {
  constructor(audio, recording, limit) {
    Object.assign(this, { audio, recording, limit, start: 0, end: 0 });
  }
  get time() { return this.start + this.audio.currentTime; }

  seek(to) {
    this.start = Math.max(0, Math.min(to, this.recording.duration - 0.5));
    this.end = Math.min(this.start + Math.min(this.limit || Infinity, CLIP_SECONDS), this.recording.duration);
    const cut = { start_seconds: this.start.toFixed(2), end_seconds: this.end.toFixed(2) };
    this.audio.src = new URL(`clip?${new URLSearchParams(cut)}`, new URL(this.recording.audio, location));
  }

  carryOn() {
    if (this.limit || this.end >= this.recording.duration) return false;
    this.seek(this.end);
    return true;
  }
  close() {}
}

function once(target, event) {
  return new Promise((resolve) => target.addEventListener(event, resolve, { once: true }));
}

function runningSum(steps) {
  let sum = 0;
  return steps.map((step) => (sum += step));
}
