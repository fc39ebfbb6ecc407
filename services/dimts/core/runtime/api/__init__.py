"""What both APIs share: each method is written once, and served over gRPC and HTTP behind the same guards."""
