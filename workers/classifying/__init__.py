"""What the tasks that classify and train share: their inputs, figures and commands."""
