import { useEffect, useEffectEvent } from "react";

/** Single-key shortcuts. They are off while someone types, and while a dialog or menu is open. */
export function useHotkeys(keys: Record<string, () => void>) {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const action = keys[event.key];
    const busy = (event.target as Element).closest("input, textarea, select, [role=dialog], [role=menu]");
    if (!action || busy || event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
    event.preventDefault();
    action();
  });
  useEffect(() => {
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, []);
}

export function useTitle(title: string | undefined) {
  useEffect(() => {
    document.title = title ? `${title} · OpenOPC Shadow` : "OpenOPC Shadow";
  }, [title]);
}
