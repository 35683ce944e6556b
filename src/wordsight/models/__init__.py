"""The model interfaces and their back ends: the only place that imports a model runtime."""
