"""What the commands ffnn_export and ffnn_report share."""
