// What the page takes from the reader's device. It runs before the first paint, so a dark page never flashes white.
(() => {
  const root = document.documentElement;
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const applyTheme = () => {
    const chosen = root.dataset.theme;
    root.dataset.bsTheme = chosen === "auto" ? (dark.matches ? "dark" : "light") : chosen;
  };
  applyTheme();
  dark.addEventListener("change", applyTheme);

  const zone = encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone);
  document.cookie = `timezone=${zone}; path=/; max-age=31536000; samesite=lax`;
})();
