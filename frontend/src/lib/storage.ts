/** Browser storage can be full or switched off. Nothing may fail because of that. */
function jsonStorage(area: () => Storage) {
  function attempt<T>(step: () => T): T | undefined {
    try {
      return step();
    } catch {
      return undefined;
    }
  }
  return {
    read: <T>(key: string) => attempt(() => (JSON.parse(area().getItem(`shadow.${key}`) ?? "null") as T) ?? undefined),
    write(key: string, value: unknown) {
      // Removed first, so that a value too large to store leaves no older one in its place.
      attempt(() => area().removeItem(`shadow.${key}`));
      if (value !== undefined) attempt(() => area().setItem(`shadow.${key}`, JSON.stringify(value)));
    },
    clear: () => attempt(() => area().clear()),
  };
}

export const preferences = jsonStorage(() => localStorage);
/** Survives a reload, and goes with the tab. */
export const tabStorage = jsonStorage(() => sessionStorage);
