// The card that cites a moment. The server writes it; this opens it and makes its copy buttons work.

const dialog = document.querySelector("dialog");
const copied = document.querySelector(".player").dataset.copied;

export async function showMoment(path, second) {
  const reply = await fetch(`${path}/moment?t=${second}`).catch(() => null);
  if (!reply?.ok) return location.assign(`${path}?t=${second}`);
  const card = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector(".moment");
  dialog.firstElementChild.replaceChildren(card);
  enableCopying(card);
  dialog.showModal();
}

function enableCopying(within) {
  for (const button of within.querySelectorAll("[data-copy]")) {
    const label = button.lastElementChild;
    const wording = label.textContent;
    button.hidden = false;
    button.addEventListener("click", async () => {
      if (!(await copy(button.dataset.copy, button.parentElement))) return;
      label.textContent = copied;
      button.focus();
      setTimeout(() => (label.textContent = wording), 2000);
    });
  }
}

async function copy(text, near) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // There is no clipboard API over plain HTTP, which is how an office network often serves the page.
    const area = Object.assign(document.createElement("textarea"), { value: text, className: "unseen" });
    near.append(area);
    area.select();
    const done = document.execCommand("copy");
    area.remove();
    return done;
  }
}

enableCopying(document);
dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
