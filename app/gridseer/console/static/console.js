// Sends forms without leaving the page, so that a chosen file stays chosen. Without it, one chooses it again.

const POLL_MS = 500;
const FILE_INPUT = "input[type=file]";
let pollTimer;

const parse = (html) => new DOMParser().parseFromString(html, "text/html");

function complain(form, message) {
  form.querySelector("[role=alert]")?.remove();
  const notice = Object.assign(document.createElement("p"), { className: "notice bad", textContent: message });
  notice.role = "alert";
  form.prepend(notice);
  notice.scrollIntoView({ block: "nearest" });
}

function nameFile(input) {
  const zone = input.closest(".drop");
  zone.classList.toggle("chosen", input.files.length > 0);
  zone.querySelector(".name").textContent = input.files[0]?.name ?? "";
}

function show(next, url) {
  const moved = new URL(url).pathname !== location.pathname;
  const [earlier, scrolled] = [document.body, scrollY];
  earlier.replaceWith(next.body);
  for (const input of document.querySelectorAll(FILE_INPUT)) {
    input.files = earlier.querySelector(`[data-holds=${input.dataset.holds}]`)?.files ?? null;
  }
  document.title = next.title;
  history[moved ? "pushState" : "replaceState"](null, "", url);
  scrollTo(0, moved ? 0 : scrolled);
  start();
  const news = document.querySelector("[role=alert]") ?? document.querySelector(".result");
  if (news && (news.role === "alert" || news.getBoundingClientRect().top > innerHeight * 0.7)) news.scrollIntoView();
  (document.querySelector("[aria-invalid]") ?? news)?.focus({ preventScroll: true });
}

async function save(response, name) {
  const link = Object.assign(document.createElement("a"), { download: name });
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  URL.revokeObjectURL(link.href);
}

async function send(form, button) {
  const file = form.querySelector(FILE_INPUT)?.files[0];
  const limit = Number(document.body.dataset.maxBytes);
  if (file?.size > limit) {
    return complain(form, `The file is over the limit of ${(limit / 2 ** 20).toPrecision(3)} MB. Zip it or split it.`);
  }
  const request = { method: "POST", body: new FormData(form), headers: { Accept: "text/html" } };
  const response = await fetch(button?.getAttribute("formaction") ?? form.action, request);
  const [, name] = response.headers.get("Content-Disposition")?.match(/filename="(.+)"/) ?? [];
  if (name) return save(response, name);
  if (response.headers.get("Content-Type").includes("json")) return complain(form, (await response.json()).detail);
  const formPage = form.matches(".command") ? location.href : form.action;
  show(parse(await response.text()), response.redirected ? response.url : formPage);
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post") return; // `form.method` can be a field of that name
  event.preventDefault();
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  const main = document.querySelector("main");
  Object.assign(main, { inert: true, ariaBusy: "true" });
  try {
    await send(form, event.submitter);
  } catch {
    complain(form, "That wasn't sent. Check that the server is running, and choose the file again if it has changed.");
  }
  Object.assign(main, { inert: false, ariaBusy: null });
});

document.addEventListener("change", ({ target }) => {
  if (target.matches(FILE_INPUT)) nameFile(target);
  if (target.matches(`[data-sends], ${FILE_INPUT}`) && target.form.checkValidity()) target.form.requestSubmit();
});

// A result must never pass for the answer to settings that it wasn't made with.
document.addEventListener("input", ({ target }) => {
  if (target.form?.id === "main") document.querySelector(".result")?.setAttribute("inert", "");
});

// A file dropped beside the zone would otherwise replace the page.
document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  const inputs = (event.target.closest("form:has(.drop)") ?? document).querySelectorAll(FILE_INPUT);
  if (inputs.length !== 1 || inputs[0].closest("[inert]")) return;
  inputs[0].files = event.dataTransfer.files;
  for (const type of ["input", "change"]) inputs[0].dispatchEvent(new Event(type, { bubbles: true }));
});

addEventListener("popstate", () => location.reload());

async function poll() {
  const progress = document.querySelector("#progress");
  const response = await fetch(location.href, { headers: { Accept: "text/html" } }).catch(() => null);
  const next = response?.status < 500 && parse(await response.text());
  if (!progress.isConnected) return;
  if (next && !next.querySelector("#progress")) return show(next, response.url);
  if (next) progress.replaceWith(next.querySelector("#progress"));
  else progress.querySelector(".stage").textContent = "Waiting for the server";
  pollTimer = setTimeout(poll, POLL_MS);
}

function fitFrame(frame) {
  const content = frame.contentDocument?.documentElement;
  if (content) new ResizeObserver(() => (frame.style.height = `${content.offsetHeight + 2}px`)).observe(content);
}

function start() {
  clearTimeout(pollTimer);
  if (document.querySelector("#progress")) pollTimer = setTimeout(poll, POLL_MS);
  document.querySelectorAll(FILE_INPUT).forEach(nameFile);
  for (const frame of document.querySelectorAll("iframe")) {
    frame.addEventListener("load", () => fitFrame(frame));
    if (frame.contentDocument?.body?.childElementCount) fitFrame(frame);
  }
}

start();
