import { useState } from "react";
import { useAccount } from "./api/session";
import { tabStorage } from "./storage";

/** Text that survives a reload or an ended sign-in. Give the component a `key` that changes with `name`. */
export function useKeptText(name: string) {
  const key = `text.${useAccount().id}.${name}`;
  const [text, setText] = useState(() => tabStorage.read<string>(key) ?? "");
  function keep(next: string) {
    setText(next);
    tabStorage.write(key, next || undefined);
  }
  return [text, keep] as const;
}
