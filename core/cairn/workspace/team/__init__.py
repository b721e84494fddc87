"""Use cases for who may do what, and what admins look after: models, backups and the audit log."""
