import numpy as np
import pytest

from tests.effects.helpers import ROW_COUNT, discover_in_order, draw_noise


@pytest.fixture(scope="session")
def linear_result():
    """The effect of x on y has the confounder z and the mediator m."""
    z, x_noise, m_noise, y_noise = draw_noise(4)
    x = z + x_noise
    m = 0.8 * x + m_noise
    return discover_in_order(z=z, x=x, m=m, y=2 * z - 0.5 * x + 1.5 * m + y_noise)


@pytest.fixture(scope="session")
def categorical_result():
    """The chain region -> price -> choice, whose ends are categorical. The region "west" is rare."""
    rng = np.random.default_rng(0)
    region_indices = rng.choice(4, ROW_COUNT, p=[0.5, 0.3, 0.197, 0.003])
    price = np.array([0, 1, -3, 0])[region_indices] + rng.normal(size=ROW_COUNT)
    choice_indices = np.argmax(np.outer(price, [0, 0.2, 1.5]) + rng.gumbel(size=(ROW_COUNT, 3)), axis=1)
    region = np.array(["north", "east", "south", "west"])[region_indices]
    choice = np.array(["a", "b", "c"])[choice_indices]
    return discover_in_order(region=region, price=price, choice=choice)
