import { preferences } from "./storage";
import { createStore } from "./store";

export type Theme = "system" | "light" | "dark";

export const theme = createStore<Theme>(preferences.read<Theme>("theme") ?? "system");

export function chooseTheme(next: Theme) {
  preferences.write("theme", next);
  theme.set(next);
  document.documentElement.dataset.theme = next;
}

document.documentElement.dataset.theme = theme.get();
