// Runs before the first paint, so that the other theme does not flash before the chosen one.
if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
