import pytest

from docagent.check import Gate
from docagent.plan import plan
from docagent.run.outcomes import Status
from docagent.settings import Options
from tests.support import write_files

RUBY = {
    "shop.gemspec": "Gem::Specification.new do |s|\n  s.name = 'shop'\nend\n",
    "README.md": "```ruby\nShop::Cart.new.add(3)\n```\n",
    "lib/shop.rb": """module Shop
  class Cart
    def add(price)
      @sum += price
    end

    private

    def hidden; end
  end
end
""",
}
JAVA = {
    "pom.xml": "<project><parent><groupId>org.shop</groupId><artifactId>all</artifactId></parent>"
    "<artifactId>shop</artifactId><version>1.0</version></project>",
    "README.md": "```java\nnew Cart().add(3);\n```\n",
    "src/main/java/Cart.java": """public final class Cart {
  /** Adds a price. */
  public void add(int price) {
    sum += price;
  }

  private void hidden() {}
}
""",
}


@pytest.mark.parametrize(
    ("files", "install"),
    [
        (RUBY, "gem install shop"),
        (JAVA, "mvn dependency:get -Dartifact=org.shop:shop:1.0"),
    ],
)
def test_the_reading_holds_the_source_that_the_readme_teaches(tmp_path, files, install):
    source = list(files)[-1]
    padding = "".join(f"// Filler number {number} keeps the whole file from fitting.\n" for number in range(400))
    options = Options(write_files(tmp_path, files | {source: f"{padding}\n{files[source]}"}), budget=1500)
    reading = plan(options.open_repo(), options)
    assert not reading.whole
    assert "sum += price" in reading.text
    assert f"install: {install}\n" in reading.text
    assert "hidden" not in [definition.name for definition in reading.taught]


def test_a_declaration_has_its_signature_and_comment(api):
    found = api(JAVA)
    assert found["shop.Cart.add"].doc == "Adds a price."
    assert found["shop.Cart.add"].signature == "public void add(int price)"


def test_examples_are_reported_as_not_run(surveyed, tmp_path):
    found, options = surveyed(RUBY), Options(tmp_path / "shop")
    page = "```ruby\nShop::Cart.new\n```\n\n```toml\na = 1\n```\n"
    with Gate(options.open_repo(), found, options) as gate:
        judgements = gate.examine("README.md", page).judgements
    assert [each.outcome.status for each in judgements] == [Status.NOT_RUN, Status.IGNORED]
