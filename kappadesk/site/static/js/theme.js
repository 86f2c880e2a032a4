// Runs before the first paint, so that a chosen theme never flashes the other one.
if (localStorage.kappadeskTheme) document.documentElement.dataset.theme = localStorage.kappadeskTheme;
