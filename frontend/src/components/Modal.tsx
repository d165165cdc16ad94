import { Dialog } from "@base-ui/react/dialog";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import { useWords } from "@/lib/i18n";

type Props = { open: boolean; onClose: () => void; title: string; intro?: string; children: ReactNode };

export function Modal({ open, onClose, title, intro, children }: Props) {
  const t = useWords();
  return (
    <Dialog.Root open={open} onOpenChange={(next) => next || onClose()}>
      <Dialog.Portal>
        <Dialog.Backdrop className="backdrop" />
        <Dialog.Popup className="modal stack">
          <header>
            <Dialog.Title>{title}</Dialog.Title>
            {intro && <Dialog.Description className="muted">{intro}</Dialog.Description>}
          </header>
          {children}
          <Dialog.Close className="icon-button modal-close" aria-label={t.common.close}>
            <X />
          </Dialog.Close>
        </Dialog.Popup>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
