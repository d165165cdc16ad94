import type { Ancestor, Submission } from "@/lib/api/types";
import { useWords } from "@/lib/i18n";
import { SubmissionCard } from "../Outputs";
import { byRound } from "../rounds";
import { Section } from "../Section";

type Props = { decisions: Submission[]; pieces?: Ancestor[] };

export function Decisions({ decisions, pieces }: Props) {
  return decisions.map((one) => <SubmissionCard key={one.id} submission={one} pieces={pieces} />);
}

/** The last round that had decisions is open, since the new one answers it. */
export function EarlierDecisions({ decisions, pieces }: Props) {
  const t = useWords();
  return byRound(decisions).map(([round, ofRound], position) => (
    <Section key={round} title={t.signOff.decisionsOf(round)} open={position === 0}>
      <Decisions decisions={ofRound} pieces={pieces} />
    </Section>
  ));
}
