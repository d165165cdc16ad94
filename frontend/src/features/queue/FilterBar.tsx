import { Search } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { roleName } from "@/lib/format";
import { useHotkeys } from "@/lib/hooks";
import { useWords } from "@/lib/i18n";
import { useCounts } from "./api";
import { type Filters, queueUrl } from "./filters";

const TYPING_PAUSE_MS = 200;

export function FilterBar({ filters, onLeaveSearch }: { filters: Filters; onLeaveSearch: () => void }) {
  const t = useWords();
  const counts = useCounts(filters);
  const change = (changed: Partial<Filters>) =>
    navigate(queueUrl({ ...filters, ...changed, cursor: undefined }), { replace: "q" in changed });

  return (
    <search className="filters">
      <SearchBox applied={filters.q ?? ""} onSearch={(q) => change({ q })} onLeave={onLeaveSearch} />
      <Choice
        label={t.queue.role}
        all={t.queue.allRoles}
        options={counts?.roles}
        name={roleName}
        value={filters.role}
        onChange={(role) => change({ role })}
      />
      <Choice
        label={t.queue.project}
        all={t.queue.allProjects}
        options={counts?.projects}
        value={filters.project}
        onChange={(project) => change({ project })}
      />
    </search>
  );
}

type SearchProps = { applied: string; onSearch: (words: string) => void; onLeave: () => void };

function SearchBox({ applied, onSearch, onLeave }: SearchProps) {
  const t = useWords();
  const input = useRef<HTMLInputElement>(null);
  // Null once the URL has caught up with the keyboard.
  const [typed, setTyped] = useState<string | null>(null);
  const apply = useEffectEvent((words: string) => {
    onSearch(words);
    setTyped(null);
  });
  useHotkeys({ "/": () => input.current?.select() });
  useEffect(() => {
    if (typed === null) return;
    const timer = setTimeout(() => apply(typed), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);

  return (
    <div className="search">
      <Search />
      <input
        ref={input}
        className="input"
        type="search"
        maxLength={200}
        aria-label={t.queue.search}
        placeholder={t.queue.search}
        value={typed ?? applied}
        onChange={(event) => setTyped(event.target.value)}
        onKeyDown={(event) => {
          if (event.nativeEvent.isComposing || !["ArrowDown", "Enter"].includes(event.key)) return;
          event.preventDefault();
          onLeave();
        }}
      />
      <kbd>/</kbd>
    </div>
  );
}

type ChoiceProps = {
  label: string;
  all: string;
  options?: string[];
  name?: (option: string) => string;
  value?: string;
  onChange: (value: string) => void;
};

function Choice({ label, all, options = [], name = String, value = "", onChange }: ChoiceProps) {
  if (options.length < 2 && !value) return null;
  return (
    <select className="input" aria-label={label} value={value} onChange={(event) => onChange(event.target.value)}>
      <option value="">{all}</option>
      {[...new Set([...options, value])].filter(Boolean).map((option) => (
        <option key={option} value={option}>
          {name(option)}
        </option>
      ))}
    </select>
  );
}
