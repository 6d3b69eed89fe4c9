"""Mail, as EML and as Outlook's MSG."""
