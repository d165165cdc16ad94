import { Progress } from "@base-ui/react/progress";
import { useWords } from "@/lib/i18n";

export function Uploading({ fraction }: { fraction: number }) {
  return (
    <Progress.Root className="progress" value={Math.floor(fraction * 100)}>
      <Progress.Label>{useWords().answer.uploading}</Progress.Label>
      <Progress.Track className="progress-track">
        <Progress.Indicator className="progress-bar" />
      </Progress.Track>
      <Progress.Value />
    </Progress.Root>
  );
}
