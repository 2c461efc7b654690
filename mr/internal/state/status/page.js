// Keeps the live page true: it follows the job to its end, and says so when the job stops answering.
const main = document.querySelector("main"), gone = document.getElementById("gone");
const longestPause = 3000;
let latest = null, nextPageAt = 0;

// show replaces each part of the page that has changed, unless the reader has selected some of it.
function show() {
  if (!latest) return;
  const selection = getSelection(), focused = document.activeElement.id;
  const isSelected = part => !selection.isCollapsed && selection.containsNode(part, true);
  let isHeld = false;
  [...latest.querySelector("main").children].forEach((part, i) => {
    const shown = main.children[i];
    if (shown.isEqualNode(part)) return;
    if (i > 0 && isSelected(shown)) isHeld = true;
    else shown.replaceWith(part.cloneNode(true));
  });
  document.getElementById("held").hidden = !isHeld;
  if (focused && document.activeElement.id != focused) document.getElementById(focused)?.focus({ preventScroll: true });
  document.title = latest.title;
  main.dataset.state = latest.querySelector("main").dataset.state;
  gone.hidden = true;
}

function showSilence() {
  const state = main.querySelector(".state");
  state.className = "state interrupted";
  state.textContent = "not answering";
  document.title = document.title.replace(/running$/, "not answering");
  // The speed and the time left were true only while the job went on.
  for (const pace of main.querySelectorAll(".pace")) pace.hidden = true;
  gone.hidden = false;
}

// The summary is asked for each second, since the server outlasts the job only for a reader that it has just heard from.
async function refresh() {
  try {
    const summary = await (await fetch("/status.json", { signal: AbortSignal.timeout(2500) })).json();
    if (summary.state != "running" || !gone.hidden || !document.hidden && performance.now() >= nextPageAt) {
      const began = performance.now();
      latest = new DOMParser().parseFromString(await (await fetch("/", { signal: AbortSignal.timeout(10000) })).text(), "text/html");
      show();
      // A page that is slow to make is asked for less often, but not so seldom that it seems to stand still.
      nextPageAt = began + Math.min(100 * (performance.now() - began), longestPause) - 1000;
    }
  } catch {
    showSilence();
  }
  if (main.dataset.state == "running") setTimeout(refresh, 1000);
}

document.addEventListener("selectionchange", () => gone.hidden && show());
if (main.dataset.state == "running") setTimeout(refresh, 1000);
