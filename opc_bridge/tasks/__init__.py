"""The shadow side of a turn: the park, the reply and the outbox. It knows no engine."""
