"""Telling people and systems what happened: derived from the audit trail, kept in an outbox, sent by servers."""
