"""Write-once extraction results, read under leases."""
