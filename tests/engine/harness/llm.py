"""The tests use the trial's scripted LLM."""

from opc_bridge.trial.llm import REJECTION_REASON, Call, ScriptedLLM, ToolCall

__all__ = ["REJECTION_REASON", "Call", "ScriptedLLM", "ToolCall"]
