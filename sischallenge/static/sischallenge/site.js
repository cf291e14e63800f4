// Every page works without this file. It adds the reader's time zone, upload progress, and
// leaderboard rows that open in place.

const localTime = new Intl.DateTimeFormat("en-GB", {
  day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit",
  timeZoneName: "short",
});

htmx.onLoad((content) => {
  for (const time of content.querySelectorAll("time[datetime]")) {
    time.textContent = localTime.format(new Date(time.dateTime));
  }
});

for (const link of document.querySelectorAll("a.opens")) {
  link.ariaExpanded = "false";
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const row = link.closest("tr");
    link.ariaExpanded = String(link.ariaExpanded !== "true");
    if (link.ariaExpanded === "false") return row.nextElementSibling.remove();
    const opened = row.parentElement.insertRow(row.sectionRowIndex + 1);
    opened.className = "opened";
    const cell = Object.assign(opened.insertCell(), { colSpan: row.cells.length });
    cell.textContent = "This entry is loading, or has just been replaced.";
    htmx.ajax("GET", link.href, { source: cell, target: cell });
  });
}

const upload = document.querySelector("#upload");
if (upload) watchUpload(upload);

function watchUpload(form) {
  const errors = document.querySelector("#errors");
  const transfer = form.querySelector(".transfer");
  const [bar, label] = transfer.children;
  let wasRefused = false;

  function fail(message, link) {
    const notice = document.createElement("p");
    notice.className = "notice error";
    notice.textContent = message;
    if (link) {
      // In another tab, so that the chosen file and the details stay in this one.
      const anchor = { textContent: link[0], href: link[1], target: "_blank" };
      notice.append(" ", Object.assign(document.createElement("a"), anchor));
    }
    errors.replaceChildren(notice);
    errors.scrollIntoView({ block: "nearest" });
  }

  form.addEventListener("htmx:beforeRequest", (event) => {
    if (form.elements.upload.files[0].size > Number(form.dataset.maxBytes)) {
      event.preventDefault();
      return fail(form.dataset.tooLarge);
    }
    errors.replaceChildren();
    bar.value = 0;
    label.value = "0%";
    transfer.hidden = false;
    event.detail.xhr.upload.addEventListener("progress", ({ loaded, total }) => {
      bar.value = loaded / total;
      label.value = loaded < total ? `${Math.floor(100 * bar.value)}%` : "Storing";
    });
  });
  errors.addEventListener("htmx:afterSwap", () => {
    for (const { dataset } of errors.querySelectorAll("[data-field]")) {
      document.getElementById(dataset.field)?.closest("details")?.setAttribute("open", "");
    }
    errors.scrollIntoView({ block: "nearest" });
  });
  // Signing in again, in another tab, renews the CSRF token.
  form.addEventListener("htmx:configRequest", ({ detail: { parameters } }) => {
    const renewed = document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
    if (renewed && wasRefused) parameters.csrfmiddlewaretoken = renewed;
  });
  form.addEventListener("htmx:afterRequest", ({ detail: { xhr } }) => {
    transfer.hidden = !xhr.getResponseHeader("HX-Redirect");
  });
  form.addEventListener("htmx:sendError", () =>
    fail("The connection broke during the upload. Please try again."));
  form.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
    wasRefused = xhr.status === 403;
    const { detail, link } = xhr.getResponseHeader("Content-Type") === "application/json"
      ? JSON.parse(xhr.responseText)
      : { detail: `The upload was not accepted (HTTP ${xhr.status}). Reload the page and try again.` };
    fail(detail, link);
  });
}
