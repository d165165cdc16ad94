import { CircleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { Button } from "@/components/Button";
import { Empty } from "@/components/Placeholder";
import { useWords } from "@/lib/i18n";

/** Also catches a script that an upgrade of the server has removed, which a reload cures. */
export class CrashGuard extends Component<{ children: ReactNode }> {
  state = { crashed: false };

  static getDerivedStateFromError() {
    return { crashed: true };
  }

  render() {
    return this.state.crashed ? <Crashed /> : this.props.children;
  }
}

function Crashed() {
  const t = useWords();
  return (
    <Empty icon={CircleAlert} title={t.shell.crashed}>
      <Button onClick={() => location.reload()}>{t.shell.reload}</Button>
    </Empty>
  );
}
