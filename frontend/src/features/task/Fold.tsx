import { type ComponentProps, type ReactNode, useState } from "react";

type Props = ComponentProps<"details"> & {
  summary: ReactNode;
  /** Build the content at once, so that another part of the page can point into it. */
  eager?: boolean;
};

/** Its content is built when it is first opened, so that a long history costs nothing until it is read. */
export function Fold({ summary, eager, children, ...details }: Props) {
  const [opened, setOpened] = useState(false);
  return (
    <details {...details} onToggle={() => setOpened(true)}>
      {summary}
      {(eager || details.open || opened) && children}
    </details>
  );
}
