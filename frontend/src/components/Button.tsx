import { Button as BaseButton } from "@base-ui/react/button";
import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";

type Props = Omit<ComponentProps<"button">, "className"> & {
  look?: "plain" | "primary" | "quiet" | "danger";
  icon?: LucideIcon;
  busy?: boolean;
};

export function Button({ look = "plain", icon: Icon, busy = false, disabled, children, ...rest }: Props) {
  return (
    <BaseButton
      className={`button ${look}`}
      type="button"
      disabled={disabled || busy}
      focusableWhenDisabled={busy}
      aria-busy={busy}
      {...rest}
    >
      {Icon && <Icon />}
      {children}
    </BaseButton>
  );
}

export function IconButton({ label, icon: Icon, ...rest }: Props & { label: string; icon: LucideIcon }) {
  return (
    <button type="button" className="icon-button" aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}
