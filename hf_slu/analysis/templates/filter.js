"use strict";
// Each utterance lists its errors as "label number:cause". Without this script, all of them show.
const PAGE = 10;
const [label, cause, matches, more] = ["label", "cause", "matches", "more"].map((id) => document.getElementById(id));
const utterances = [...document.querySelectorAll("article[data-errors]")];
let shown = PAGE;

function isWanted(error) {
  const [itsLabel, itsCause] = error.split(":");
  return (!label.value || label.value === itsLabel) && (!cause.value || cause.value === itsCause);
}

function show(count) {
  shown = count;
  const wanted = utterances.filter((utterance) => utterance.dataset.errors.split(" ").some(isWanted));
  const visible = new Set(wanted.slice(0, shown));
  for (const utterance of utterances) utterance.hidden = !visible.has(utterance);
  for (const utterance of visible) utterance.querySelector("audio")?.setAttribute("preload", "metadata");
  matches.textContent = `Showing ${visible.size} of ${wanted.length}`;
  more.hidden = wanted.length <= shown;
}

if (label) {
  label.onchange = cause.onchange = () => show(PAGE);
  more.onclick = () => show(shown + 3 * PAGE);
  for (const link of document.querySelectorAll("a[data-label], a[data-cause]")) {
    link.onclick = () => {
      label.value = link.dataset.label ?? "";
      cause.value = link.dataset.cause ?? "";
      show(PAGE);
    };
  }
  show(PAGE);
}

document.addEventListener("play", (event) => {
  for (const audio of document.querySelectorAll("audio")) if (audio !== event.target) audio.pause();
}, true);
