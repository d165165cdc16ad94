import { useState } from "react";
import type { Ancestor, Outcome, Workspace } from "@/lib/api/types";
import { useWords, type Words } from "@/lib/i18n";
import type { Option } from "./options";

export type Choice = ReturnType<typeof useChoice>;
type Describe = (task: Workspace["task"], pieces: Ancestor[] | undefined, back: Ancestor[], t: Words) => Option[];
type State = { round: number; waiting: string; outcome?: Outcome; unticked: string[]; overtaken: boolean };

/** The action that someone has picked. It starts empty, is never stored, and goes if what it would do changes. */
export function useChoice({ task, allowed }: Workspace, pieces: Ancestor[] | undefined, describe: Describe) {
  const t = useWords();
  const waiting = JSON.stringify(task.dependants);
  const fresh: State = { round: task.round, waiting, unticked: [], overtaken: false };
  const [state, setState] = useState(fresh);
  if (state.round !== task.round) setState(fresh);
  else if (state.waiting !== waiting) setState({ ...fresh, overtaken: state.overtaken || !!state.outcome });

  const returnable = pieces?.filter((piece) => piece.returnable) ?? [];
  const back = returnable.filter((piece) => !state.unticked.includes(piece.item_id));
  const options = describe(task, pieces, back, t).filter((option) => allowed.outcomes.includes(option.outcome));
  const chosen = options.find((option) => option.outcome === state.outcome && !option.unavailable);
  const sendingBack = chosen?.outcome === "request_changes";
  return {
    options,
    chosen,
    returnable,
    back,
    /** What waits on the task changed after a choice was made. */
    overtaken: state.overtaken,
    /** The server reads an empty list as every piece, so having none ticked must never reach it. */
    complete: !!chosen && !(sendingBack && returnable.length > 0 && back.length === 0),
    sendBack: sendingBack && back.length < returnable.length ? back.map((piece) => piece.item_id) : [],
    choose: (outcome: Outcome) => setState({ ...state, outcome, overtaken: false }),
    tick(itemId: string, ticked: boolean) {
      const others = state.unticked.filter((one) => one !== itemId);
      setState({ ...state, unticked: ticked ? others : [...others, itemId] });
    },
  };
}
