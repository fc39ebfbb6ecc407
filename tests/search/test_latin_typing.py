import pytest


@pytest.mark.parametrize(
    ("typed", "reading", "matched"),
    [
        ("africa", "አፍሪካ", "የአፍሪካ"),
        ("eritrea", "ኤርትራ", "በኤርትራ"),
        ("be Ethiopia", "በ ኢትዮጵያ", "ኢትዮጵያ"),
        ("ye africa meriwoch", "የ አፍሪካ መሪዎች", "የአፍሪካ መሪዎች"),
        ("Dr. Taye", "ዶክተር. ታዬ", "ዶክተር ታዬ"),
        ("President Isaias", "ፕሬዚዳንት ኢሳያስ", "ፕሬዚዳንት ኢሳያስ"),
    ],
)
def test_names_as_people_type_them_are_found_in_full(collection, typed, reading, matched):
    collection.add(news="የአፍሪካ መሪዎች በኤርትራ ተገናኙ ፕሬዚዳንት ኢሳያስ ተናገሩ ዶክተር ታዬ ኢትዮጵያ ገቡ", other="ዝናብ ጣለ")
    reply = collection.search(typed)
    assert (reply.reading, reply.partial, reply.total_size) == (reading, False, 1)
    assert [match.text for match in reply.results[0].matches] == [matched]
