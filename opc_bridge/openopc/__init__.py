"""Every use of an OpenOPC name that is not public: its methods, metadata keys and tables."""
