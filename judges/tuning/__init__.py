"""Making a judge better on the open half of the questions, and proving it on the sealed half."""
