// The report: sets up its parts, switches between devices, and keeps the whole view in the URL.
import { appendHtml, update } from "../../flame/script/dom.js";
import { Tooltip } from "./details.js";
import { DifferenceGraph } from "./difference.js";
import { Explorer } from "./explorer.js";
import { readLog } from "./log.js";
import { unpack } from "./packed.js";
import { RankPicker } from "./ranks.js";
import { selectAll } from "./widgets.js";

/** Browsers refuse more than a few changes of the URL in a second. */
const SAVE_INTERVAL_MS = 350;

const deviceButtons = selectAll("button[data-device]");
const devices = [...new Set(selectAll("#holders .panel").map((each) => each.dataset.device ?? ""))];
const tooltip = new Tooltip();

/** @type {Map<string, Explorer>} Each is made when its device is first shown. */
const explorers = new Map();
/** @type {(DifferenceGraph | RankPicker)[]} */
const otherParts = [];
let shownDevice = devices[0];
let shownSection = "";
let saveTimer = 0;
let lastSave = -Infinity;
/** Whatever must load waits for what came before it. */
let pending = Promise.resolve();

// The view in the URL

function viewAsFragment() {
  const fields = new URLSearchParams();
  if (shownSection) fields.set("section", shownSection);
  if (shownDevice !== devices[0]) fields.set("device", shownDevice);
  for (const part of [explorers.get(shownDevice), ...otherParts]) part?.save(fields);
  return fields.toString();
}

/** @param {boolean} isNewStep */
function saveView(isNewStep) {
  const wait = lastSave + SAVE_INTERVAL_MS - performance.now();
  clearTimeout(saveTimer);
  if (!isNewStep && wait > 0) {
    saveTimer = setTimeout(() => saveView(false), wait);
    return;
  }

  const url = new URL(location.href);
  url.hash = viewAsFragment();
  lastSave = performance.now();
  if (isNewStep && url.hash !== location.hash) history.pushState("saved", "", url);
  else history.replaceState("saved", "", url);
}

/** @param {string} id */
function scrollToSection(id) {
  // The timeline is always in view within the explorer, so it would not scroll.
  const section = document.getElementById(id);
  (id === "timeline" ? section?.parentElement : section)?.scrollIntoView();
}

/** A link goes to its section, or to what its search finds. A saved view stays where it was. */
async function restoreView() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const isLink = history.state !== "saved";
  clearTimeout(saveTimer);
  shownSection = fields.get("section") ?? "";
  await showDevice(devices.find((device) => device === fields.get("device")) ?? devices[0]);

  const explorer = explorers.get(shownDevice);
  for (const part of [explorer, ...otherParts]) part?.restore(fields);
  leaveRoomForTimeline();
  if (!isLink) return;
  if (fields.has("search")) explorer?.graph.goToLargestMatch();
  else if (shownSection) scrollToSection(shownSection);
  else if (fields.has("summary")) scrollToSection("ranks");
  else if (location.hash.includes("=")) scrollToSection("timeline");
}

// The parts

/** @param {string | undefined} device */
async function showDevice(device) {
  if (device === undefined) return;
  const log = explorers.has(device) ? null : readLog(await unpack(`log${device}`));
  shownDevice = device;
  for (const button of deviceButtons) {
    update(button, { "aria-pressed": button.dataset.device === device });
  }
  for (const panel of selectAll(".panel")) panel.hidden = panel.dataset.device !== device;
  if (!log) return explorers.get(device)?.repaint();

  const explorer = new Explorer(device, log, tooltip);
  explorer.onChange = saveView;
  explorer.restore(new URLSearchParams());
  explorers.set(device, explorer);
}

async function addOtherParts() {
  for (const element of selectAll(".flame.difference")) {
    otherParts.push(new DifferenceGraph(element, saveView));
  }
  for (const element of selectAll(".rank-summary")) {
    otherParts.push(new RankPicker(element, (await unpack("ranks")).json(), () => saveView(true)));
  }
}

/** What is scrolled to must not end up under the timeline. */
function leaveRoomForTimeline() {
  const timeline = document.getElementById("timeline");
  const isSticky = timeline && getComputedStyle(timeline).position === "sticky";
  document.body.style.setProperty("--covered", `${isSticky ? timeline.offsetHeight : 0}px`);
}

/** @param {() => Promise<void>} work */
function whenIdle(work) {
  update(document.body, { "aria-busy": true });
  const queued = (pending = pending.then(work).catch(showFailure).then(() => {
    if (queued === pending) update(document.body, { "aria-busy": false });
  }));
}

/** @param {unknown} failure */
function showFailure(failure) {
  const text = `This browser cannot show the moments; try a newer one. ${failure}`;
  for (const part of selectAll(".holders")) appendHtml(part, "p", { class: "finding bad" }, text);
  console.error(failure);
}

function listenToNavigation() {
  for (const button of deviceButtons) {
    button.addEventListener("click", () =>
      whenIdle(() => showDevice(button.dataset.device).then(() => saveView(true))),
    );
  }
  for (const link of selectAll("nav a")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      shownSection = link.getAttribute("href")?.slice(1) ?? "";
      saveView(true);
      scrollToSection(shownSection);

      // The next Tab goes on from there, as after any link.
      const heading = selectAll(`#${shownSection} h2`)[0];
      heading.tabIndex = -1;
      heading.focus({ preventScroll: true });
    });
  }
  window.addEventListener("hashchange", () => {
    if (location.hash.slice(1) !== viewAsFragment()) whenIdle(restoreView);
  });
}

document.body.classList.add("live");
listenToNavigation();
window.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.defaultPrevented) explorers.get(shownDevice)?.clearChoice();
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  explorers.get(shownDevice)?.repaint();
});
for (const timeline of selectAll("#timeline")) {
  new ResizeObserver(leaveRoomForTimeline).observe(timeline);
}
whenIdle(() => addOtherParts().then(restoreView));
