import { Languages } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { Brand } from "@/components/Brand";
import { Button } from "@/components/Button";
import { useTitle } from "@/lib/hooks";
import { chooseLanguage, LANGUAGES, language, useWords } from "@/lib/i18n";
import { useStore } from "@/lib/store";
import "./auth.css";

export function AuthCard({ title, intro, children }: { title: string; intro?: string; children: ReactNode }) {
  const other = useStore(language) === "en" ? "zh" : "en";
  useTitle(title);
  return (
    <main className="auth">
      <Brand />
      <div className="auth-card stack">
        <header>
          <h1>{title}</h1>
          {intro && <p className="muted">{intro}</p>}
        </header>
        {children}
      </div>
      <Button look="quiet" icon={Languages} lang={LANGUAGES[other].locale} onClick={() => chooseLanguage(other)}>
        {LANGUAGES[other].name}
      </Button>
    </main>
  );
}

export function BackToSignIn() {
  return <Link href="/">{useWords().auth.backToSignIn}</Link>;
}
