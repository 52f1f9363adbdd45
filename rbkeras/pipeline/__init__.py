"""The order of the steps in each job. No algorithm lives here."""
