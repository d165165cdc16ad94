// The server shows times, and reads due dates, in this zone.
const zone = encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone);
document.cookie = `shadow_zone=${zone}; path=/admin/; max-age=31536000; samesite=lax`;

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", async () => {
    const field = document.getElementById(button.dataset.copy);
    field.select();
    try {
      await navigator.clipboard.writeText(field.value);
      button.textContent = "Copied";
    } catch {
      // Browsers give the clipboard only to https and localhost.
      button.textContent = "Now press Ctrl+C";
    }
  });
}
