import { Fragment, useId } from "react";
import { Button } from "@/components/Button";
import { Notice } from "@/components/Notice";
import type { Outcome } from "@/lib/api/types";
import { useWords } from "@/lib/i18n";
import { OUTCOME_TONES } from "../Marks";
import { authorOf } from "./options";
import type { Choice } from "./useChoice";
import "./choice.css";

type Props = { legend: string; choice: Choice; disabled: boolean; onChange: () => void };

/** Choosing sends nothing. No <form> surrounds these, so Enter cannot send anything either. */
export function Chooser({ legend, choice, disabled, onChange }: Props) {
  const t = useWords();
  const id = useId();
  return (
    <>
      {choice.overtaken && <Notice tone="warning">{t.choice.overtaken}</Notice>}
      <fieldset className="options" aria-label={legend} disabled={disabled} onChange={onChange}>
        {choice.options.map(({ outcome, name, effect, unavailable }) => {
          const checked = choice.chosen?.outcome === outcome;
          return (
            <Fragment key={outcome}>
              <label className={`option tone-${OUTCOME_TONES[outcome]}`}>
                <input
                  type="radio"
                  name={id}
                  aria-labelledby={`${id}-${outcome}`}
                  aria-describedby={`${id}-${outcome}-effect`}
                  checked={checked}
                  disabled={!!unavailable}
                  onChange={() => choice.choose(outcome)}
                />
                <strong id={`${id}-${outcome}`}>{name}</strong>
                <span id={`${id}-${outcome}-effect`}>{unavailable ?? effect}</span>
              </label>
              {checked && outcome === "request_changes" && choice.returnable.length > 1 && <Pieces choice={choice} />}
            </Fragment>
          );
        })}
      </fieldset>
    </>
  );
}

function Pieces({ choice }: { choice: Choice }) {
  const t = useWords();
  return (
    <fieldset className="choices pieces-back">
      <legend>{t.choice.whatGoesBack}</legend>
      {choice.returnable.map((piece) => (
        <label key={piece.item_id}>
          <input
            type="checkbox"
            checked={choice.back.includes(piece)}
            onChange={({ target }) => choice.tick(piece.item_id, target.checked)}
          />
          {t.choice.item(piece.title, authorOf(piece))}
        </label>
      ))}
    </fieldset>
  );
}

type ConfirmProps = { choice: Choice; busy: boolean; onConfirm: (outcome: Outcome) => void };

/** Sends the chosen action, and is named after it. */
export function Confirm({ choice: { chosen, complete }, busy, onConfirm }: ConfirmProps) {
  const t = useWords();
  if (!chosen) return <Button disabled>{t.choice.chooseFirst}</Button>;
  const look = OUTCOME_TONES[chosen.outcome] === "bad" ? "danger" : "primary";
  return (
    <Button look={look} busy={busy} disabled={!complete} onClick={() => onConfirm(chosen.outcome)}>
      {chosen.confirm}
    </Button>
  );
}
