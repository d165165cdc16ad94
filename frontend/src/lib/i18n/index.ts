import { ApiError } from "../api/errors";
import { preferences } from "../storage";
import { createStore, useStore } from "../store";
import { en, type Words } from "./en";
import { zh } from "./zh";

export type { Words };
export const LANGUAGES = { en, zh };
export type Language = keyof typeof LANGUAGES;

const preferred = navigator.language.startsWith("zh") ? "zh" : "en";
export const language = createStore<Language>(preferences.read<Language>("language") ?? preferred);

export function chooseLanguage(next: Language) {
  preferences.write("language", next);
  language.set(next);
  document.documentElement.lang = LANGUAGES[next].locale;
}

export const useWords = () => LANGUAGES[useStore(language)];

/** Our own words for a known code. Otherwise the server's, which name the cause. */
export function explain(error: unknown, t: Words): string {
  const known: Record<string, string> = t.errors;
  return (
    (error instanceof ApiError && known[error.code]) || (error instanceof Error && error.message) || t.errors.other
  );
}

document.documentElement.lang = LANGUAGES[language.get()].locale;
