<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0" xmlns:atom="http://www.w3.org/2005/Atom" xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd">
<channel>
  <title>{{ form.q }} · {{ t("name") }}</title>
  <link>{{ visit.absolute(form.address()) }}</link>
  <atom:link rel="self" type="application/rss+xml" href="{{ visit.absolute(form.address('/feed.xml')) }}"/>
  <description>{{ t("tagline") }}</description>
  <language>am</language>
  <ttl>60</ttl>
  <itunes:image href="{{ visit.absolute(asset('preview.png')) }}"/>
  {# The audio is its publishers'. This keeps a private subscription out of podcast directories. #}
  <itunes:block>Yes</itunes:block>
  {% for result in results %}
  {% set recording = result.recording %}
  {% set at_ms = result.matches[0].start_ms if result.matches else 0 %}
  <item>
    <title>{{ t.title(recording) }}</title>
    <link>{{ visit.absolute(recording_path(recording, at_ms, **form.within)) }}</link>
    <guid isPermaLink="false">{{ recording_path(recording, q=form.q) }}</guid>
    <pubDate>{{ formatdate(recording.searchable_at, usegmt=True) }}</pubDate>
    <itunes:author>{{ recording.source_name }}</itunes:author>
    <enclosure url="{{ visit.absolute(visit.clip_around(recording, at_ms, 120000)) }}" type="audio/mpeg" length="0"/>
    {# Readers take a description as HTML, so it is escaped twice. #}
    <description>{% filter forceescape %}
      {% for match in result.matches %}
      <p><a href="{{ visit.absolute(recording_path(recording, match.start_ms)) }}">{{ clock(match.start_ms) }}</a> {{ match.before }} <b>{{ match.text }}</b> {{ match.after }}{% if match.kind == "sound-alike" %} ({{ t("sound_alike") }}){% endif %}</p>
      {% endfor %}
      {% if publisher_url(recording) %}<p><a href="{{ publisher_url(recording) }}">{{ t("publisher") }}</a></p>{% endif %}
      <p>{{ t("footer") }}</p>
    {% endfilter %}</description>
  </item>
  {% endfor %}
</channel>
</rss>
