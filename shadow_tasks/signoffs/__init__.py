"""What may go ahead while a sign-off is open or refused. Plain code, which knows no engine and no Django."""
