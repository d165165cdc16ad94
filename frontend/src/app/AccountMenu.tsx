import { Menu } from "@base-ui/react/menu";
import { useMutation } from "@tanstack/react-query";
import { Check, ChevronsUpDown, Keyboard, KeyRound, LogOut, Settings } from "lucide-react";
import { useState } from "react";
import { Avatar } from "@/components/Brand";
import { Modal } from "@/components/Modal";
import { Problem } from "@/components/Notice";
import { ChangePassword } from "@/features/auth/ChangePassword";
import { saveDrafts } from "@/features/task/answer/openDrafts";
import { signOut, useAccount } from "@/lib/api/session";
import { useHotkeys } from "@/lib/hooks";
import { chooseLanguage, LANGUAGES, language, useWords } from "@/lib/i18n";
import { useStore } from "@/lib/store";
import { chooseTheme, theme } from "@/lib/theme";

export function AccountMenu() {
  const t = useWords();
  const account = useAccount();
  const [dialog, setDialog] = useState<"password" | "shortcuts" | null>(null);
  const leaving = useMutation({ mutationFn: () => saveDrafts().then(signOut) });
  const close = () => setDialog(null);
  useHotkeys({ "?": () => setDialog("shortcuts") });

  return (
    <>
      <Menu.Root>
        <Menu.Trigger className="account" title={t.shell.account}>
          <Avatar name={account.display_name} />
          <span className="account-name">{account.display_name}</span>
          <ChevronsUpDown />
        </Menu.Trigger>
        <Menu.Portal>
          <Menu.Positioner className="menu-place" sideOffset={6} align="start" collisionPadding={8}>
            <Menu.Popup className="menu">
              <Choices label={t.shell.theme} names={t.shell.themes} value={useStore(theme)} onChange={chooseTheme} />
              <Choices
                label={t.shell.language}
                names={{ en: LANGUAGES.en.name, zh: LANGUAGES.zh.name }}
                value={useStore(language)}
                onChange={chooseLanguage}
              />
              {account.is_staff && (
                <Menu.LinkItem className="menu-item" href="/admin/">
                  {t.shell.console} <Settings />
                </Menu.LinkItem>
              )}
              <Menu.Item className="menu-item" onClick={() => setDialog("shortcuts")}>
                {t.shortcuts.title} <Keyboard />
              </Menu.Item>
              <Menu.Item className="menu-item" onClick={() => setDialog("password")}>
                {t.auth.changePassword} <KeyRound />
              </Menu.Item>
              <Menu.Item className="menu-item" onClick={() => leaving.mutate()}>
                {t.shell.signOut} <LogOut />
              </Menu.Item>
            </Menu.Popup>
          </Menu.Positioner>
        </Menu.Portal>
      </Menu.Root>
      <Modal open={dialog === "password"} onClose={close} title={t.auth.changePassword} intro={t.auth.changeIntro}>
        <ChangePassword />
      </Modal>
      <Modal open={dialog === "shortcuts"} onClose={close} title={t.shortcuts.title}>
        <Shortcuts />
      </Modal>
      <Modal open={leaving.isError} onClose={leaving.reset} title={t.shell.stillSignedIn}>
        <Problem error={leaving.error} />
      </Modal>
    </>
  );
}

type ChoicesProps<T extends string> = { label: string; names: Record<T, string>; value: T; onChange: (to: T) => void };

function Choices<T extends string>({ label, names, value, onChange }: ChoicesProps<T>) {
  return (
    <Menu.RadioGroup className="menu-group" value={value} onValueChange={onChange}>
      <Menu.GroupLabel className="menu-label">{label}</Menu.GroupLabel>
      {Object.entries<string>(names).map(([option, name]) => (
        <Menu.RadioItem className="menu-item" key={option} value={option}>
          {name}
          <Menu.RadioItemIndicator render={<Check />} />
        </Menu.RadioItem>
      ))}
    </Menu.RadioGroup>
  );
}

const SHORTCUTS = [
  ["move", "J K"],
  ["open", "Enter"],
  ["search", "/"],
  ["views", "1 2 3 4 5"],
  ["back", "Esc"],
  ["help", "?"],
] as const;

function Shortcuts() {
  const t = useWords();
  return (
    <dl className="shortcuts">
      {SHORTCUTS.map(([name, keys]) => (
        <div key={name}>
          <dt>{t.shortcuts[name]}</dt>
          <dd>
            {keys.split(" ").map((key) => (
              <kbd key={key}>{key}</kbd>
            ))}
          </dd>
        </div>
      ))}
    </dl>
  );
}
